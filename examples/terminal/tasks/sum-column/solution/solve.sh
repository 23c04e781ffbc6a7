#!/bin/bash
python3 -c "import csv; print(sum(int(row['amount']) for row in csv.DictReader(open('/app/sales.csv'))))" >/app/total.txt
