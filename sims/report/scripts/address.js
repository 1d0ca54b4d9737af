// What the reader has chosen lives in the address, after the view's name and a question mark.

const asked = () => new URLSearchParams(/\?([^/]*)$/.exec(location.hash)?.[1]);
const withQuery = (address, values) => [address, String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)))].filter(Boolean).join("?");

/** The present address with these values changed. An empty one is taken out. */
const changedAddress = (values) => withQuery(location.hash.replace(/\?[^/]*$/, "") || "#overview", { ...Object.fromEntries(asked()), ...values });

/** Change the address in place, so that Back still leaves the view. */
function remember(values) {
  history.replaceState(null, "", changedAddress(values));
  dispatchEvent(new Event("remembered"));
}

/** A menu's option by its value. In a typed address, a + has been read as a space. */
const optionFor = (menu, given) => [...menu.options].find(({ value }) => [value, value.replaceAll("+", " ")].includes(given));
