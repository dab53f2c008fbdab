"""Brings what the sources hold to the gate, and keeps track of how far each has come."""
