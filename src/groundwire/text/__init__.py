"""Text in, text out: sentences, context units, evidence and claims. Nothing here runs a model."""
