managers = None
