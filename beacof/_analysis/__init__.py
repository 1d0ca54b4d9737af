"""From stored records to scores, summaries and comparisons."""
