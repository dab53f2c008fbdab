"""An encrypted data folder's key: what it seals, where it is kept, and changing over to it."""
