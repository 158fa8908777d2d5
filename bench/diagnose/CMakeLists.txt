faultline_program(print-keywords
  SOURCES print_keywords.cc
  USES base knowledge knowledge_files model read read_bytes read_jobs read_lines)
