"""Go with `go test`."""

from bothwrong.exams.languages.go.language import Go

__all__ = ["Go"]
