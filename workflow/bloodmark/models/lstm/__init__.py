"""An LSTM network over abundant reads."""
