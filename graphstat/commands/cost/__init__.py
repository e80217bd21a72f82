"""Where are the parameters, bytes and FLOPs?"""
