// Kernels in the style of C, on FTE's extended opcodes.

#define SIEVE_SIZE 4096
#define LIST_SIZE 256

int seed;

int() next_random =
{
	seed = seed * 1103515245i + 12345i;
	return (seed >> 16i) & 32767i;
};

// 1: integer arithmetic and arrays. A sieve, and a hash of the primes that it finds.
int composite[SIEVE_SIZE];

float() k_integers =
{
	int hash = next_random();
	for (int i = 0i; i < SIEVE_SIZE; i++)
		composite[i] = 0i;
	for (int n = 2i; n < SIEVE_SIZE; n++)
	{
		if (composite[n])
			continue;
		for (int multiple = n * n; multiple < SIEVE_SIZE; multiple += n)
			composite[multiple] = 1i;
		hash = ((hash << 5i) ^ (hash >> 3i) ^ n) & 1048575i;
	}
	return hash;
};

// 2: pointers. An insertion sort of structures, moved through pointers.
typedef struct { int key; float weight; } record_t;
record_t records[LIST_SIZE];

void(record_t *a, record_t *b) swap =
{
	int key = a->key;
	float weight = a->weight;
	a->key = b->key;
	a->weight = b->weight;
	b->key = key;
	b->weight = weight;
};

float() k_pointers =
{
	record_t *list = &records[0];
	for (int i = 0i; i < LIST_SIZE; i++)
	{
		list[i].key = next_random();
		list[i].weight = i;
		for (int j = i; j > 0i; j--)
		{
			if (list[j - 1i].key <= list[j].key)
				break;
			swap(&list[j - 1i], &list[j]);
		}
	}
	return list[0].weight + 3 * list[LIST_SIZE / 2].weight;
};

void(float number) prepare =
{
	if (number == 1)
		kernel = k_integers;
	else
		kernel = k_pointers;
};
