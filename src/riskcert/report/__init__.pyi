from . import findings as findings
from . import summary as summary
from .card import model_card as model_card
from .html import render as render
