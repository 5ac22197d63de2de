"""`vfa grade` and `vfa finish`: from a folder of notebooks to a gradebook.

Who is who       files, platforms, classlist, names; roster decides
Each student     submission reads a notebook; supervisor runs it in a worker; written gathers the
                 essays, and render draws them; marking does all of these
The whole class  survey finds what was set; enrol joins it to the record of earlier runs; grade
                 runs it all
To the end       marks reads what was typed; scores adds up; pages, gradebook; finish writes them
"""
