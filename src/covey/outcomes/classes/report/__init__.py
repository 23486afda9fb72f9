"""What the report says of classes."""

from covey.outcomes.classes.report._account import ClassAccount

ACCOUNT = ClassAccount
