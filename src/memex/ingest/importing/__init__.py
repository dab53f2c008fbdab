"""Reads exports, and the TypeScript Memex's vaults, into offers."""
