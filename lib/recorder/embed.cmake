# Writes OUT, a source that holds the file LIBRARY. The hash keeps compiler caches from reusing it.
file(SHA256 ${LIBRARY} hash)
file(WRITE ${OUT} "asm(R\"(
.pushsection .rodata
.globl smfit_recorder_start, smfit_recorder_end
.hidden smfit_recorder_start, smfit_recorder_end
smfit_recorder_start: .incbin \"${LIBRARY}\"
smfit_recorder_end: .ascii \"${hash}\"
.popsection)\");\n")
