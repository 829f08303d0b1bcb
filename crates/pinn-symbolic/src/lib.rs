//! Simplifies differential operators in an e-graph and lowers them to candle.
