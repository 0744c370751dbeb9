"""Measuring a judge: against labels, and on videos whose truth is known."""
