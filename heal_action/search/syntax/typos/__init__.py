"""The slips that people make, each as a rule that offers the moves which would take it back."""
