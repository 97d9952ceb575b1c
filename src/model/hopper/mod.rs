//! What a Hopper GPU returns, bit for bit.
