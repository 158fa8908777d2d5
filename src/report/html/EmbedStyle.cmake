# cmake -DINPUT=report.css -DOUTPUT=style.cc -P EmbedStyle.cmake: defines what report/html/style.h declares.
file(READ ${INPUT} css)
string(REPLACE "\r" "" css "${css}")

# A Content-Security-Policy wants the hash in base64: two digits for every three in hexadecimal.
string(SHA256 hex "${css}")
set(digits "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
set(hash "")
foreach(start RANGE 0 63 3)
  string(SUBSTRING "${hex}00" ${start} 3 bits)
  foreach(half "/ 64" "% 64")
    math(EXPR index "0x${bits} ${half}")
    string(SUBSTRING "${digits}" ${index} 1 digit)
    string(APPEND hash "${digit}")
  endforeach()
endforeach()
string(SUBSTRING "${hash}" 0 43 hash)

file(WRITE ${OUTPUT} "#include \"report/html/style.h\"
const char* const faultline::html::kStyle = R\"css(${css})css\";
const char* const faultline::html::kStyleHash = \"sha256-${hash}=\";
")
