"""Sentences as people and other programs see them: drawings, pages, terminal trees and JSON."""
