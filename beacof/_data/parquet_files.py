"""Parquet, as Hugging Face serves data sets."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from beacof._data.header import Header
from beacof._data.limits import MAX_FILE_BYTES, MAX_ROWS, BadValue, Pairs, clean_object, located, too_large
from beacof._data.row import DataFile, RawRow
from beacof._errors import InputError

_MOST_VALUES = 20_000_000


def read_parquet(data: bytes, file: str, required: Sequence[str]) -> DataFile:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{file}: this is a Parquet file, which needs: pip install 'beacof[parquet]'"
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        return DataFile(file, _rows(table, file, required), usual_mark=".", typed=True)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{file}: this Parquet file is damaged, or was not downloaded whole.") from error


def _rows(table: Any, file: str, required: Sequence[str]) -> Iterator[RawRow]:
    groups = [table.metadata.row_group(n) for n in range(table.metadata.num_row_groups)]
    stated = sum(group.total_byte_size for group in groups)
    values = sum(group.column(n).num_values for group in groups for n in range(group.num_columns))
    if table.metadata.num_rows > MAX_ROWS:
        raise InputError(f"{file}: the file has more than the limit of {MAX_ROWS:,} rows; split it.")
    if stated > MAX_FILE_BYTES or values > _MOST_VALUES:
        raise too_large(file)
    header_of = functools.cache(lambda names: Header.checked(names, required))
    classes, size, number = _class_names(table.schema_arrow.metadata or {}), 0, 0
    # A repeated text is stored once, so a batch is only as many rows as could not outgrow the limit.
    for batch in table.iter_batches(min(1024, MAX_FILE_BYTES // max(stated, 1))):
        if (size := size + batch.nbytes) > MAX_FILE_BYTES:
            raise too_large(file)
        for record in batch.to_pylist():
            place = f"row {(number := number + 1)}"
            for name, names in classes.items():
                if type(index := record.get(name)) is int:
                    record[name] = names[index] if 0 <= index < len(names) else None
            try:
                fields = clean_object(_plain(record))
                header = header_of(tuple(batch.schema.names))
            except BadValue as error:
                raise located(file, place, error) from None
            cells = zip(header.names, fields.values(), strict=True)
            yield RawRow(place, header, {key: value for key, value in cells if value not in (None, "")})


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face stores a class as its number, and the classes' names beside the table."""
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    return {
        name: feature["names"]
        for name, feature in features.items()
        if isinstance(feature, dict) and not all(str(one).isdecimal() for one in feature.get("names", ()))
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return Pairs((key, _plain(item)) for key, item in value.items())
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):  # a map
            return Pairs((str(key), _plain(item)) for key, item in value)
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        raise BadValue("a field holds binary data, such as an image, which no prompt can show")
    return value if value is None or isinstance(value, str | int | float) else str(value)
