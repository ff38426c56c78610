-- The next generation's number. A batch that fails is tried again in shorter ones.
SELECT if(count(*) > {most}, error('too many cells for a batch'), max(generation) + 1) AS generation
FROM ducklife_run WHERE generation < {count} HAVING count(*) > 0
