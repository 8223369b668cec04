-- Statements in the style of TPC-DS, each followed by what it should give (model-labelled).
-- "reads" lists the lasting tables that it reads. Each other line is a written column, and those that give its value.

CREATE TABLE brand_sales AS
SELECT d.d_year, i.i_brand AS brand, SUM(ss.ss_net_paid) AS total
FROM store_sales ss JOIN date_dim d ON d.d_date_sk = ss.ss_sold_date_sk JOIN item i ON i.i_item_sk = ss.ss_item_sk
WHERE d.d_moy = 11 GROUP BY d.d_year, i.i_brand;
-- reads: store_sales date_dim item
-- d_year: date_dim.d_year
-- brand: item.i_brand
-- total: store_sales.ss_net_paid

CREATE TABLE category_prices AS
SELECT i_category, AVG(ss_quantity) AS units, AVG(ss_sales_price) AS price, COUNT(*) AS sales
FROM store_sales, item WHERE ss_item_sk = i_item_sk GROUP BY ROLLUP (i_category);
-- reads: store_sales item
-- i_category: item.i_category
-- units: store_sales.ss_quantity
-- price: store_sales.ss_sales_price

CREATE TABLE big_returners AS
WITH totals AS (
  SELECT sr_customer_sk AS who, sr_store_sk AS place, SUM(sr_return_amt) AS returned
  FROM store_returns, date_dim WHERE sr_returned_date_sk = d_date_sk AND d_year = 2000 GROUP BY 1, 2)
SELECT c_customer_id, t1.returned FROM totals t1, store, customer
WHERE t1.returned > (SELECT AVG(returned) * 1.2 FROM totals t2 WHERE t1.place = t2.place)
  AND s_store_sk = t1.place AND t1.who = c_customer_sk;
-- reads: store_returns date_dim store customer
-- c_customer_id: customer.c_customer_id
-- returned: store_returns.sr_return_amt

CREATE TABLE weekday_sales AS
WITH sold AS (
  SELECT ws_sold_date_sk AS date_sk, ws_net_paid AS paid FROM web_sales
  UNION ALL SELECT ss_sold_date_sk, ss_net_paid FROM store_sales)
SELECT d_year, SUM(CASE WHEN d_day_name = 'Sunday' THEN paid END) AS sunday
FROM sold JOIN date_dim ON d_date_sk = date_sk GROUP BY d_year;
-- reads: web_sales store_sales date_dim
-- d_year: date_dim.d_year
-- sunday: date_dim.d_day_name web_sales.ws_net_paid store_sales.ss_net_paid

CREATE VIEW item_shares AS
SELECT i_item_sk, SUM(ws_net_paid) * 100 / SUM(SUM(ws_net_paid)) OVER (PARTITION BY i_category) AS share,
  RANK() OVER (ORDER BY SUM(ws_quantity) DESC) AS place
FROM web_sales JOIN item ON ws_item_sk = i_item_sk GROUP BY i_item_sk, i_category;
-- reads: web_sales item
-- i_item_sk: item.i_item_sk
-- share: web_sales.ws_net_paid item.i_category
-- place: web_sales.ws_quantity

CREATE TABLE buckets AS
SELECT s_store_name,
  CASE WHEN (SELECT MAX(ss_quantity) FROM store_sales) > 50 THEN (SELECT AVG(ss_net_paid) FROM store_sales)
    ELSE (SELECT AVG(ws_net_paid) FROM web_sales) END AS bucket
FROM store;
-- reads: store store_sales web_sales
-- s_store_name: store.s_store_name
-- bucket: store_sales.ss_quantity store_sales.ss_net_paid web_sales.ws_net_paid

CREATE TABLE store_only AS
SELECT c_last_name AS name FROM customer c
WHERE EXISTS (SELECT * FROM store_sales WHERE ss_customer_sk = c.c_customer_sk)
  AND c.c_customer_sk NOT IN (SELECT ws_bill_customer_sk FROM web_sales);
-- reads: customer store_sales web_sales
-- name: customer.c_last_name

CREATE TABLE both_channels AS
SELECT ss_customer_sk AS who FROM store_sales INTERSECT SELECT ws_bill_customer_sk FROM web_sales;
-- reads: store_sales web_sales
-- who: store_sales.ss_customer_sk web_sales.ws_bill_customer_sk

CREATE TABLE never_returned AS
SELECT ss_item_sk AS item_sk FROM store_sales EXCEPT SELECT sr_item_sk FROM store_returns;
-- reads: store_sales store_returns
-- item_sk: store_sales.ss_item_sk

CREATE TABLE store_copy AS SELECT * FROM store WHERE s_state = 'TN';
-- reads: store
-- s_store_sk: store.s_store_sk
-- s_store_name: store.s_store_name
-- s_state: store.s_state

CREATE TABLE store_totals AS
WITH stores AS (SELECT * FROM store), paid AS (SELECT ss_store_sk, SUM(ss_net_paid) AS paid FROM store_sales GROUP BY 1)
SELECT stores.*, paid.paid FROM stores LEFT JOIN paid ON s_store_sk = ss_store_sk;
-- reads: store store_sales
-- s_store_sk: store.s_store_sk
-- s_store_name: store.s_store_name
-- s_state: store.s_state
-- paid: store_sales.ss_net_paid

INSERT INTO ledger
SELECT ss_item_sk, ss_net_paid - COALESCE(sr_return_amt, 0)
FROM store_sales LEFT JOIN store_returns ON sr_item_sk = ss_item_sk AND sr_customer_sk = ss_customer_sk;
-- reads: store_sales store_returns
-- item_sk: store_sales.ss_item_sk
-- amount: store_sales.ss_net_paid store_returns.sr_return_amt

INSERT INTO ledger (amount, item_sk) SELECT ws_net_paid, ws_item_sk FROM web_sales;
-- reads: web_sales
-- item_sk: web_sales.ws_item_sk
-- amount: web_sales.ws_net_paid

CREATE TABLE growth AS
WITH yearly AS (
  SELECT c_customer_id AS id, d_year AS yr, SUM(ss_net_paid) AS total
  FROM customer, store_sales, date_dim WHERE c_customer_sk = ss_customer_sk AND ss_sold_date_sk = d_date_sk GROUP BY 1, 2)
SELECT later.id, later.total / NULLIF(earlier.total, 0) AS ratio
FROM yearly earlier JOIN yearly later ON earlier.id = later.id AND later.yr = earlier.yr + 1;
-- reads: customer store_sales date_dim
-- id: customer.c_customer_id
-- ratio: store_sales.ss_net_paid

CREATE TABLE top_brands AS
SELECT * FROM (
  SELECT brand, paid, ROW_NUMBER() OVER (ORDER BY paid DESC) AS place
  FROM (SELECT i_brand AS brand, SUM(ss_net_paid) AS paid FROM store_sales, item WHERE ss_item_sk = i_item_sk GROUP BY 1) a
) b WHERE place <= 10;
-- reads: store_sales item
-- brand: item.i_brand
-- paid: store_sales.ss_net_paid
-- place: store_sales.ss_net_paid

CREATE TABLE channel_items AS
WITH w AS (SELECT ws_item_sk AS item_sk, SUM(ws_quantity) AS web FROM web_sales GROUP BY 1),
  s AS (SELECT ss_item_sk AS item_sk, SUM(ss_quantity) AS shop FROM store_sales GROUP BY 1)
SELECT item_sk, web, shop FROM w FULL JOIN s USING (item_sk);
-- reads: web_sales store_sales
-- item_sk: web_sales.ws_item_sk store_sales.ss_item_sk
-- web: web_sales.ws_quantity
-- shop: store_sales.ss_quantity

CREATE VIEW contacts (full_name, domain) AS
SELECT c_first_name || ' ' || c_last_name, SUBSTRING(c_email_address FROM POSITION('@' IN c_email_address)) FROM customer;
-- reads: customer
-- full_name: customer.c_first_name customer.c_last_name
-- domain: customer.c_email_address

CREATE TABLE last_visits AS
SELECT c_customer_id, (SELECT MAX(d_year) FROM store_sales JOIN date_dim ON d_date_sk = ss_sold_date_sk
  WHERE ss_customer_sk = c_customer_sk) AS last_year FROM customer;
-- reads: customer store_sales date_dim
-- c_customer_id: customer.c_customer_id
-- last_year: date_dim.d_year

UPDATE ledger SET amount = r.total
FROM (SELECT sr_item_sk, SUM(sr_return_amt) AS total FROM store_returns GROUP BY 1) r WHERE r.sr_item_sk = ledger.item_sk;
-- reads: store_returns
-- amount: store_returns.sr_return_amt

MERGE INTO ledger l USING (SELECT ws_item_sk AS k, SUM(ws_net_paid) AS paid FROM web_sales GROUP BY 1) w ON l.item_sk = w.k
WHEN MATCHED THEN UPDATE SET amount = w.paid
WHEN NOT MATCHED THEN INSERT (item_sk, amount) VALUES (w.k, w.paid);
-- reads: web_sales
-- item_sk: web_sales.ws_item_sk
-- amount: web_sales.ws_net_paid

DELETE FROM ledger WHERE item_sk IN (SELECT i_item_sk FROM item WHERE i_category = 'Music');
-- reads: item

CREATE TEMPORARY TABLE staged AS SELECT ss_item_sk AS k, ss_quantity * ss_sales_price AS gross FROM store_sales;
CREATE TABLE gross_sales AS SELECT i_brand, SUM(gross) AS gross FROM staged JOIN item ON k = i_item_sk GROUP BY 1;
-- reads: store_sales item
-- i_brand: item.i_brand
-- gross: store_sales.ss_quantity store_sales.ss_sales_price

CREATE TABLE channel_report AS
SELECT channel, id, SUM(paid) AS paid FROM (
  SELECT 'store' AS channel, s_store_name AS id, ss_net_paid AS paid FROM store_sales JOIN store ON s_store_sk = ss_store_sk
  UNION ALL SELECT 'web', i_brand, ws_net_paid FROM web_sales JOIN item ON i_item_sk = ws_item_sk
  UNION ALL SELECT 'returns', NULL, -sr_return_amt FROM store_returns) x
GROUP BY ROLLUP (channel, id);
-- reads: store_sales store web_sales item store_returns
-- id: store.s_store_name item.i_brand
-- paid: store_sales.ss_net_paid web_sales.ws_net_paid store_returns.sr_return_amt

CREATE TABLE cheap_items AS
WITH item (code, price) AS (SELECT ss_item_sk, MIN(ss_sales_price) FROM store_sales GROUP BY 1)
SELECT code, CAST(price AS DECIMAL(7, 2)) AS price FROM item WHERE price < 5;
-- reads: store_sales
-- code: store_sales.ss_item_sk
-- price: store_sales.ss_sales_price
