"""What the report says of a time to an event."""

from covey.outcomes.survival.report._account import SurvivalAccount

ACCOUNT = SurvivalAccount
