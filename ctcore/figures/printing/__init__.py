"""Plotly figures drawn again by matplotlib, at a journal's size and without a browser.

A figure is defined once, for the page. This knows the part of plotly that those figures use.
"""
