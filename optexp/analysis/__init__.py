"""What a finished run can tell: pictures, tolerances and predictions."""
