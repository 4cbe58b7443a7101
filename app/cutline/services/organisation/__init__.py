"""The name, logo and colour that examinees see."""
