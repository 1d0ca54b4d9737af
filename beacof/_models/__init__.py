"""The model routes, and the retries and limits above them."""
