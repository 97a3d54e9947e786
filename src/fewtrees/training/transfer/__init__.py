"""Learning from other models: earlier ones, teachers and encoders."""
