"""Models that a person can read, certified from their own training rows."""

from riskcert.compression.rules.covering import SetCoveringMachine
from riskcert.compression.rules.model import Condition, Rule
from riskcert.compression.rules.rule_list import RuleListClassifier

__all__ = ["Condition", "Rule", "RuleListClassifier", "SetCoveringMachine"]
