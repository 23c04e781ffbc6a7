#!/bin/bash
rm /app/*.bak
