"""What the report says of a number."""

from covey.outcomes.numeric.report._account import NumberAccount

ACCOUNT = NumberAccount
