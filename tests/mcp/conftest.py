def pytest_configure(config):
    config.addinivalue_line("markers", "node: needs Node.js and npm")
