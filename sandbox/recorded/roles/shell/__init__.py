"""Follows data through shell scripts, and through the programs that they run.

Variables and the working folder carry over from call to call. A relative path is the file whose absolute path
ends in it. What a script that was only read seems to send is a doubt, and so is a pushed stash. To add a
program, give it an entry in `programs.toml`, whose heading explains the fields.
"""
