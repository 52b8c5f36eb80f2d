create table inbox (payment_id text primary key);
create table grants (payment_id text, points int);
