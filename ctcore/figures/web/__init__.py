"""The figures that a browser draws without plotly: their scripts, styles and templates."""
