"""SVM with recursive feature elimination."""
