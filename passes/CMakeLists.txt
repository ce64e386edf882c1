graphport_expose_headers(passes)
graphport_add_library(passes FOLDERS . PUBLIC graphport::ir)
