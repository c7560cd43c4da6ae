//! What a fault, a switch or a killed process leaves behind.
