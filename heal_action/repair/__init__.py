"""Repairers: a folder a family, a small module a repairer. They propose, and never write."""
