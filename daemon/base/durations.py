"""In seconds, as all times here are."""

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
