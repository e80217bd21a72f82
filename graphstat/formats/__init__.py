"""Bytes to Graph.

Every container is first brought to protobuf's wire format, with large tensor values left behind in the file.
`convert` then makes the model from that.
"""
