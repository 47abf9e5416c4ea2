"""Stories and corrections as they arrive, in any format, and results as they leave."""
