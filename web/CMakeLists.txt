add_executable(smfit_web bindings.cpp)
smfit_configure_target(smfit_web)
smfit_use_headers(smfit_web nlohmann_json)
target_link_libraries(smfit_web PRIVATE smfit::ask smfit::inspect)
set_target_properties(smfit_web PROPERTIES OUTPUT_NAME smfit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/site)
# Linking at -O1 needs no Binaryen, whose version in conda-forge's Emscripten is too old.
target_link_options(smfit_web PRIVATE -O1 -Wl,--strip-all,--compress-relocations
                    -sASSERTIONS=0 -sEXPORT_ES6 -sENVIRONMENT=worker
                    -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=2MB
                    -sEXPORTED_FUNCTIONS=_smfit_call,_smfit_room,_malloc,_free
                    -sEXPORTED_RUNTIME_METHODS=stringToNewUTF8,UTF8ToString,HEAPU8)
