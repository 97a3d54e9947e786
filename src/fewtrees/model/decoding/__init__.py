"""Turning the networks' scores into tags, lemmas, trees and confidences."""
