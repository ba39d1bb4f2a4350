from .api import check as check
from .api import generate as generate
from .api import list_templates as list_templates
from .api import table as table
from .api import write as write
