"""Claims that read which label was answered: F1, balanced accuracy, costs, a prevalence."""
