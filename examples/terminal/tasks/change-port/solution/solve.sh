#!/bin/bash
sed -i 's/8080/9090/' /app/settings.ini
