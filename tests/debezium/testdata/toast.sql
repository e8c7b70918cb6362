-- Every column but id and n is stored out of line, so an update does not log it.
CREATE TABLE toast (id int PRIMARY KEY, n int);
DO $$
DECLARE c record;
BEGIN
  FOR c IN SELECT * FROM unnest('{text,bytea,jsonb,hstore,text[],bytea[],jsonb[],int[],bigint[],uuid[],date[],timestamp[],float8[]}'::text[]) AS t(name) LOOP
    EXECUTE format('ALTER TABLE toast ADD %1$I %2$s, ALTER %1$I SET STORAGE EXTERNAL', replace(c.name, '[]', '_list'), c.name);
  END LOOP;
END $$;

INSERT INTO toast
SELECT 1, 0, x, x::bytea, to_jsonb(x), hstore('k', x), ARRAY[x], ARRAY[x::bytea], ARRAY[to_jsonb(x)],
  array_fill(1, many), array_fill(1::bigint, many), array_fill(md5('')::uuid, many), array_fill(date '2020-01-31', many),
  array_fill(timestamp '2020-01-31', many), array_fill(1::float8, many)
FROM repeat('x', 3000) x, CAST('{999}' AS int[]) many;
