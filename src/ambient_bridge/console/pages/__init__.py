"""The console's pages. Each is a module with `routes()`, and a template.

A page follows the home by itself: `follow.js` asks `/pulse`, and `renew.js` patches the page. A template shows a state
with the macro `state`, and an error with `failure`.
"""
