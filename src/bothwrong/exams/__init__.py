"""Mutation exams: make mutants, grade them with a project's tests, and judge written tests."""
