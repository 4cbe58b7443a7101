"""Has a bank changed since it was calibrated?"""
